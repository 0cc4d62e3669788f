; Each @src_X has a right result @tgt_X, which must be proved, and near misses @bad_X.N, which must not be.

declare void @work(i32)
declare void @byte(i8)
declare void @take(ptr)

; Two uses of a value that may be undef can differ.
define i32 @src_twice(i32 %x) {
  %y = mul i32 %x, 2
  ret i32 %y
}

define i32 @tgt_twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

define i32 @bad_twice.1(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}

define i32 @src_unfold(i1 %c) {
  %r = select i1 %c, i32 1, i32 2
  ret i32 %r
}

define i32 @tgt_unfold(i1 %c) {
  %frozen = freeze i1 %c
  br i1 %frozen, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}

define i32 @bad_unfold.1(i1 %c) {
  br i1 %c, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}

; All uses of one freeze see the same. It is of a byte, so that runs can try all its choices.
define void @src_freeze(i8 %x) {
  %f = freeze i8 %x
  call void @byte(i8 %f)
  call void @byte(i8 %f)
  ret void
}

define void @tgt_freeze(i8 %y) {
  %g = freeze i8 %y
  call void @byte(i8 %g)
  call void @byte(i8 %g)
  ret void
}

define void @bad_freeze.1(i8 %x) {
  %f = freeze i8 %x
  call void @byte(i8 %f)
  %g = freeze i8 %x
  call void @byte(i8 %g)
  ret void
}

define void @bad_freeze.2(i8 %x) {
  call void @byte(i8 %x)
  call void @byte(i8 %x)
  ret void
}

; Undef may become any value, but not poison.
define i32 @src_undef(i1 noundef %c, i32 noundef %x, i32 %open) {
entry:
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %r = phi i32 [ undef, %entry ], [ %x, %a ]
  ret i32 %r
}

define i32 @tgt_undef(i1 noundef %c, i32 noundef %x, i32 %open) {
  ret i32 %x
}

define i32 @bad_undef.1(i1 noundef %c, i32 noundef %x, i32 %open) {
  %r = select i1 %c, i32 %x, i32 %open
  ret i32 %r
}

define i32 @bad_undef.2(i1 noundef %c, i32 noundef %x, i32 %open) {
  ret i32 undef
}

; A new flag needs a proof.
define i8 @src_flag(i8 %x) {
  %small = icmp ult i8 %x, 127
  br i1 %small, label %a, label %b
a:
  %y = add i8 %x, 1
  ret i8 %y
b:
  %z = add i8 %x, 1
  ret i8 %z
}

define i8 @tgt_flag(i8 %x) {
  %small = icmp ult i8 %x, 127
  br i1 %small, label %a, label %b
a:
  %y = add nuw nsw i8 %x, 1
  ret i8 %y
b:
  %z = add i8 %x, 1
  ret i8 %z
}

define i8 @bad_flag.1(i8 %x) {
  %y = add nsw i8 %x, 1
  ret i8 %y
}

; So does a new attribute.
define i32 @src_attribute(ptr %p, ptr %q) {
  %v = load i8, ptr %p
  call void @take(ptr %p)
  call void @take(ptr noundef %q) nounwind
  %r = zext i8 %v to i32
  ret i32 %r
}

define range(i32 0, 256) i32 @tgt_attribute(ptr %p, ptr %q) {
  %v = load i8, ptr %p, align 1
  call void @take(ptr nonnull %p)
  call void @take(ptr %q)
  %r = zext i8 %v to i32
  ret i32 %r
}

define range(i32 0, 255) i32 @bad_attribute.1(ptr %p, ptr %q) {
  %v = load i8, ptr %p
  call void @take(ptr %p)
  call void @take(ptr noundef %q) nounwind
  %r = zext i8 %v to i32
  ret i32 %r
}

define i32 @bad_attribute.2(ptr %p, ptr %q) {
  %v = load i8, ptr %p
  call void @take(ptr %p)
  call void @take(ptr nonnull %q)
  %r = zext i8 %v to i32
  ret i32 %r
}

define i32 @bad_attribute.3(ptr %p, ptr %q) {
  %v = load i8, ptr %p
  call void @take(ptr %p) nounwind
  call void @take(ptr %q)
  %r = zext i8 %v to i32
  ret i32 %r
}

define i32 @bad_attribute.4(ptr %p, ptr %q) {
  %v = load i8, ptr %p, align 2
  call void @take(ptr %p)
  call void @take(ptr %q)
  %r = zext i8 %v to i32
  ret i32 %r
}

define i32 @bad_attribute.5(ptr %p, ptr %q) {
  %v = load i8, ptr %p, !range !0
  call void @take(ptr %p)
  call void @take(ptr %q)
  %r = zext i8 %v to i32
  ret i32 %r
}

define i32 @bad_attribute.6(ptr %p, ptr noundef %q) {
  %v = load i8, ptr %p
  call void @take(ptr %p)
  call void @take(ptr %q)
  %r = zext i8 %v to i32
  ret i32 %r
}

; Equal addresses may belong to different objects.
define ptr @src_origin(ptr noundef %p, ptr noundef %q) {
entry:
  %same = icmp eq ptr %p, %q
  br i1 %same, label %a, label %join
a:
  br label %join
join:
  %r = phi ptr [ %p, %a ], [ %q, %entry ]
  ret ptr %r
}

define ptr @tgt_origin(ptr noundef %p, ptr noundef %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  ret ptr %r
}

define ptr @bad_origin.1(ptr noundef %p, ptr noundef %q) {
  ret ptr %q
}

define double @src_float(double %x, ptr %p) {
  %y = fadd nnan double %x, 1.0
  %at = getelementptr inbounds i8, ptr %p, i64 8
  store double %y, ptr %at
  ret double %y
}

define double @tgt_float(double %x, ptr %p) {
  %at = getelementptr i8, ptr %p, i64 8
  %y = fadd double %x, 1.000000e+00
  store double %y, ptr %at, align 8
  ret double %y
}

define double @bad_float.1(double %x, ptr %p) {
  %y = fadd nnan ninf double %x, 1.0
  %at = getelementptr inbounds i8, ptr %p, i64 8
  store double %y, ptr %at
  ret double %y
}

define double @bad_float.2(double %x, ptr %p) {
  %y = fadd nnan double %x, 1.0
  %at = getelementptr inbounds i8, ptr %p, i64 8
  store double %y, ptr %at, align 16
  ret double %y
}

; Only the solver finds the argument.
define i32 @src_needle(i32 noundef %x) {
  ret i32 0
}

define i32 @tgt_needle(i32 noundef %x) {
  %r = sub i32 %x, %x
  ret i32 %r
}

define i32 @bad_needle.1(i32 noundef %x) {
  %y = mul i32 %x, 12345
  %hit = icmp eq i32 %y, 987654321
  %r = zext i1 %hit to i32
  ret i32 %r
}

!0 = !{i8 0, i8 2}
