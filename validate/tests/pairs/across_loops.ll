; What the result relies on after a loop, and the loop's invariant must therefore keep.

; A phi gives way to the condition that chose its input.
define i1 @src_gate(i1 %c, i1 %again, ptr nonnull %p) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %q = phi ptr [ %p, %entry ], [ null, %then ]
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  %r = icmp ne ptr %q, null
  ret i1 %r
}
define i1 @tgt_gate(i1 %c, i1 %again, ptr nonnull %p) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  %r = xor i1 %c, true
  ret i1 %r
}
define i1 @bad_gate.1(i1 %c, i1 %again, ptr nonnull %p) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  ret i1 %c
}

; The sum equals `%x` only on the first iteration.
define i64 @src_sunk(i64 %x) {
entry:
  br label %loop
loop:
  %step = phi i64 [ 0, %entry ], [ 1, %loop ]
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %sum = add i64 %step, %x
  %j = add i32 %i, 1
  %done = icmp sge i32 %j, 5
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %sum
}
define i64 @tgt_sunk(i64 %x) {
entry:
  br label %loop
loop:
  %step = phi i64 [ 0, %entry ], [ 1, %loop ]
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %done = icmp sgt i32 %j, 4
  br i1 %done, label %exit, label %loop
exit:
  %sum = add i64 %step, %x
  ret i64 %sum
}
define i64 @bad_sunk.1(i64 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %done = icmp sgt i32 %j, 4
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %x
}

; The exit test is constant on the first two iterations.
define i16 @src_unwritten() {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %j, %loop ]
  %j = add i16 %i, 3
  %more = icmp sle i16 %j, 7
  br i1 %more, label %loop, label %exit
exit:
  %r = load i16, ptr %slot
  ret i16 %r
}
define i16 @tgt_unwritten() {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %j, %loop ]
  %j = add i16 %i, 3
  %more = icmp sle i16 %j, 7
  br i1 %more, label %loop, label %exit
exit:
  ret i16 undef
}

define i8 @src_narrower(i1 %done, i64 %x, ptr %p) {
entry:
  store i64 %x, ptr %p
  br label %loop
loop:
  %r = load i8, ptr %p
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %r
}
define i8 @tgt_narrower(i1 %done, i64 %x, ptr %p) {
entry:
  store i64 %x, ptr %p
  %r = trunc i64 %x to i8
  br label %loop
loop:
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %r
}
define i8 @bad_narrower.1(i1 %done, i64 %x, ptr %p) {
entry:
  store i64 %x, ptr %p
  %high = lshr i64 %x, 8
  %r = trunc i64 %high to i8
  br label %loop
loop:
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %r
}
