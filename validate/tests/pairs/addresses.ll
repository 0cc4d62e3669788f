; Addresses that are spelled with other steps and flags.

define ptr @src_split(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 1048575
  %j = mul i64 %i, 3
  %k = add i64 %j, 1
  %r = getelementptr inbounds i16, ptr %p, i64 %k
  ret ptr %r
}
define ptr @tgt_split(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 1048575
  %j = mul i64 %i, 6
  %q = getelementptr inbounds nuw i8, ptr %p, i64 %j
  %r = getelementptr inbounds nuw i8, ptr %q, i64 2
  ret ptr %r
}

define ptr @src_unbounded(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 1048575
  %j = mul i64 %i, 3
  %k = add i64 %j, 1
  %r = getelementptr nuw i16, ptr %p, i64 %k
  ret ptr %r
}
define ptr @tgt_unbounded(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 1048575
  %j = mul i64 %i, 6
  %q = getelementptr nusw nuw i8, ptr %p, i64 %j
  %r = getelementptr nusw nuw i8, ptr %q, i64 2
  ret ptr %r
}
define ptr @bad_unbounded.1(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 1048575
  %j = mul i64 %i, 6
  %q = getelementptr inbounds i8, ptr %p, i64 %j
  %r = getelementptr inbounds i8, ptr %q, i64 2
  ret ptr %r
}

; The first step may go below the object.
define ptr @src_negative(ptr noundef %p, i64 noundef %n) {
  %i = srem i64 %n, 4
  %j = mul i64 %i, 3
  %k = add i64 %j, 1
  %r = getelementptr inbounds i16, ptr %p, i64 %k
  ret ptr %r
}
define ptr @bad_negative.1(ptr noundef %p, i64 noundef %n) {
  %i = srem i64 %n, 4
  %j = mul i64 %i, 6
  %q = getelementptr inbounds nuw i8, ptr %p, i64 %j
  %r = getelementptr inbounds nuw i8, ptr %q, i64 2
  ret ptr %r
}

; The first step wraps to nothing.
define ptr @src_huge(ptr noundef %p, i64 noundef %n) {
  %r = getelementptr inbounds i8, ptr %p, i64 1
  ret ptr %r
}
define ptr @bad_huge.1(ptr noundef %p, i64 noundef %n) {
  %q = getelementptr nuw [0 x [1152921504606846976 x i8]], ptr %p, i64 0, i64 16
  %r = getelementptr i8, ptr %q, i64 1
  ret ptr %r
}

define ptr @src_global(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 3
  %q = getelementptr i8, ptr @a, i64 4
  %r = getelementptr inbounds i8, ptr %q, i64 %i
  ret ptr %r
}
define ptr @tgt_global(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 3
  %q = getelementptr inbounds nuw i8, ptr @a, i64 4
  %r = getelementptr inbounds nuw i8, ptr %q, i64 %i
  ret ptr %r
}

define ptr @src_beyond(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 3
  %q = getelementptr i8, ptr @a, i64 40
  %r = getelementptr inbounds i8, ptr %q, i64 %i
  ret ptr %r
}
define ptr @bad_beyond.1(ptr noundef %p, i64 noundef %n) {
  %i = and i64 %n, 3
  %q = getelementptr inbounds nuw i8, ptr @a, i64 40
  %r = getelementptr inbounds nuw i8, ptr %q, i64 %i
  ret ptr %r
}

; A narrow index that cannot overflow is the same sum as a wide one.
define i8 @src_narrow(ptr %p, i8 noundef %n) {
  %m = and i8 %n, 15
  %i = add i8 %m, 100
  %q = getelementptr i8, ptr %p, i8 %i
  store i8 1, ptr %q
  %w = zext i8 %m to i64
  %s = getelementptr i8, ptr %p, i64 100
  %t = getelementptr i8, ptr %s, i64 %w
  %r = load i8, ptr %t
  ret i8 %r
}
define i8 @tgt_narrow(ptr %p, i8 noundef %n) {
  %m = and i8 %n, 15
  %i = add i8 %m, 100
  %q = getelementptr i8, ptr %p, i8 %i
  store i8 1, ptr %q
  %w = zext i8 %m to i64
  %s = getelementptr i8, ptr %p, i64 100
  %t = getelementptr i8, ptr %s, i64 %w
  ret i8 1
}
define i8 @src_wraps(ptr %p, i8 noundef %n) {
  %m = and i8 %n, 31
  %i = add i8 %m, 100
  %q = getelementptr i8, ptr %p, i8 %i
  store i8 1, ptr %q
  %w = zext i8 %m to i64
  %s = getelementptr i8, ptr %p, i64 100
  %t = getelementptr i8, ptr %s, i64 %w
  %r = load i8, ptr %t
  ret i8 %r
}
define i8 @bad_wraps.1(ptr %p, i8 noundef %n) {
  %m = and i8 %n, 31
  %i = add i8 %m, 100
  %q = getelementptr i8, ptr %p, i8 %i
  store i8 1, ptr %q
  %w = zext i8 %m to i64
  %s = getelementptr i8, ptr %p, i64 100
  %t = getelementptr i8, ptr %s, i64 %w
  ret i8 1
}

define i1 @src_distinct() {
  %r = icmp eq ptr @a, @b
  ret i1 %r
}
define i1 @tgt_distinct() {
  ret i1 false
}

define i1 @src_merged() {
  %r = icmp eq ptr @a, @merged
  ret i1 %r
}
define i1 @bad_merged.1() {
  ret i1 false
}

define i1 @src_weak() {
  %r = icmp eq ptr @a, @weak
  ret i1 %r
}
define i1 @bad_weak.1() {
  ret i1 false
}

define i1 @src_empty() {
  %r = icmp eq ptr @a, @empty
  ret i1 %r
}
define i1 @bad_empty.1() {
  ret i1 false
}

@a = constant [8 x i8] zeroinitializer
@b = global i8 0
@merged = unnamed_addr constant [8 x i8] zeroinitializer
@weak = weak global i8 0
@empty = global [0 x i8] zeroinitializer

; As an index, `true` is -1.
define ptr @src_bit(ptr noundef %p, i1 noundef %b) {
  %r = getelementptr inbounds i8, ptr %p, i1 %b
  ret ptr %r
}
define ptr @bad_bit.1(ptr noundef %p, i1 noundef %b) {
  %r = getelementptr inbounds nuw i8, ptr %p, i1 %b
  ret ptr %r
}

; An index that is not 0 requires the base to be in bounds, even if it adds nothing.
define ptr @src_idle(ptr noundef %p) {
  ret ptr %p
}
define ptr @bad_idle.1(ptr noundef %p) {
  %r = getelementptr inbounds {}, ptr %p, i64 1
  ret ptr %r
}
define ptr @bad_idle.2(ptr noundef %p) {
  %r = getelementptr inbounds { [0 x i8], i8 }, ptr %p, i64 0, i32 1
  ret ptr %r
}
define ptr @src_dropped(ptr noundef %p) {
  %r = getelementptr inbounds {}, ptr %p, i64 1
  ret ptr %r
}
define ptr @tgt_dropped(ptr noundef %p) {
  ret ptr %p
}
