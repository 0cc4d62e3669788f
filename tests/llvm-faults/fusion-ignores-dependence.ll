; wrong-result: opt-22 -S -passes=loop-fusion
; The first loop leaves 16 in the first element, and the second halves that twice. The fused loop leaves 8.
define i32 @f(ptr %p) {
entry:
  %second = getelementptr i32, ptr %p, i64 1
  store i32 16, ptr %second, align 4
  br label %copy

copy:
  %i = phi i64 [ 0, %entry ], [ %i.next, %copy ]
  %from = getelementptr i32, ptr %p, i64 %i
  %element = load i32, ptr %from, align 4
  store i32 %element, ptr %p, align 4
  %i.next = add i64 %i, 1
  %copies = icmp slt i64 %i.next, 2
  br i1 %copies, label %copy, label %halve

halve:
  %j = phi i64 [ 0, %copy ], [ %j.next, %halve ]
  %old = load i32, ptr %p, align 4
  %half = lshr i32 %old, 1
  store i32 %half, ptr %p, align 4
  %j.next = add i64 %j, 1
  %halves = icmp slt i64 %j.next, 2
  br i1 %halves, label %halve, label %exit

exit:
  ret i32 %half
}
