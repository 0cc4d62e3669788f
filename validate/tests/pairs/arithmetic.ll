; Arithmetic in other words. Each @tgt_X is right, and no @bad_X.N is.

define i64 @src_remainder(i64 noundef %a, i64 noundef %b) {
  %r = srem i64 %a, %b
  ret i64 %r
}

define i64 @tgt_remainder(i64 noundef %a, i64 noundef %b) {
  %q = sdiv i64 %a, %b
  %m = mul i64 %q, %b
  %r = sub i64 %a, %m
  ret i64 %r
}

define i64 @bad_remainder.1(i64 noundef %a, i64 noundef %b) {
  %q = udiv i64 %a, %b
  %m = mul i64 %q, %b
  %r = sub i64 %a, %m
  ret i64 %r
}

define i64 @src_ring(i64 noundef %a, i64 noundef %b) {
  %s = add i64 %a, %b
  %d = sub i64 %a, %b
  %r = mul i64 %s, %d
  ret i64 %r
}

define i64 @tgt_ring(i64 noundef %a, i64 noundef %b) {
  %x = mul i64 %a, %a
  %y = mul i64 %b, %b
  %r = sub i64 %x, %y
  ret i64 %r
}

define i64 @bad_ring.1(i64 noundef %a, i64 noundef %b) {
  %x = mul i64 %a, %a
  %y = mul i64 %b, %b
  %r = sub nuw i64 %x, %y
  ret i64 %r
}

define i64 @src_narrowed(i64 noundef %a, i64 noundef %b) {
  %x = lshr i64 %a, 40
  %r = urem i64 %x, 75
  ret i64 %r
}

define i64 @tgt_narrowed(i64 noundef %a, i64 noundef %b) {
  %x = lshr i64 %a, 40
  %n = trunc i64 %x to i32
  %m = urem i32 %n, 75
  %r = zext i32 %m to i64
  ret i64 %r
}

define i64 @bad_narrowed.1(i64 noundef %a, i64 noundef %b) {
  %x = lshr i64 %a, 40
  %n = trunc i64 %x to i16
  %m = urem i16 %n, 75
  %r = zext i16 %m to i64
  ret i64 %r
}

define i8 @src_frozen(i8 %a) {
  %s = add i8 %a, 1
  %r = freeze i8 %s
  ret i8 %r
}

define i8 @tgt_frozen(i8 %a) {
  %f = freeze i8 %a
  %r = add i8 %f, 1
  ret i8 %r
}

define i8 @bad_frozen.1(i8 %a) {
  %f = freeze i8 %a
  %r = add nsw i8 %f, 1
  ret i8 %r
}

define i8 @bad_frozen.2(i8 %a) {
  %r = add i8 %a, 1
  ret i8 %r
}
