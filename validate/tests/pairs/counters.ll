; Loops whose proofs turn on their counters.

declare void @use(i32)

; The exit value of a pointer is computed from the trip count.
define ptr @src_pointer(ptr noundef %p, ptr noundef %other, i32 noundef %n) {
entry:
  br label %loop
loop:
  %q = phi ptr [ %p, %entry ], [ %next, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %next = getelementptr inbounds i8, ptr %q, i64 -2
  store i16 0, ptr %next
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  %end = phi ptr [ %next, %loop ]
  ret ptr %end
}
define ptr @tgt_pointer(ptr noundef %p, ptr noundef %other, i32 noundef %n) {
entry:
  br label %loop
loop:
  %q = phi ptr [ %p, %entry ], [ %next, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %next = getelementptr inbounds i8, ptr %q, i64 -2
  store i16 0, ptr %next
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  %last = add i32 %n, -1
  %wide = zext i32 %last to i64
  %bytes = shl nuw nsw i64 %wide, 1
  %offset = sub i64 -2, %bytes
  %end = getelementptr i8, ptr %p, i64 %offset
  ret ptr %end
}
; A count of zero means 2^32 iterations.
define ptr @bad_pointer.1(ptr noundef %p, ptr noundef %other, i32 noundef %n) {
entry:
  br label %loop
loop:
  %q = phi ptr [ %p, %entry ], [ %next, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %next = getelementptr inbounds i8, ptr %q, i64 -2
  store i16 0, ptr %next
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  %wide = zext i32 %n to i64
  %bytes = shl nuw nsw i64 %wide, 1
  %offset = sub i64 0, %bytes
  %end = getelementptr i8, ptr %p, i64 %offset
  ret ptr %end
}
define ptr @bad_pointer.2(ptr noundef %p, ptr noundef %other, i32 noundef %n) {
entry:
  br label %loop
loop:
  %q = phi ptr [ %p, %entry ], [ %next, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %next = getelementptr inbounds i8, ptr %q, i64 -2
  store i16 0, ptr %next
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  %last = add i32 %n, -1
  %wide = zext i32 %last to i64
  %bytes = shl nuw nsw i64 %wide, 1
  %offset = sub i64 -2, %bytes
  %end = getelementptr i8, ptr %other, i64 %offset
  ret ptr %end
}
define ptr @bad_pointer.3(ptr noundef %p, ptr noundef %other, i32 noundef %n) {
entry:
  br label %loop
loop:
  %q = phi ptr [ %p, %entry ], [ %next, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %next = getelementptr inbounds i8, ptr %q, i64 -2
  store i16 0, ptr %next
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  %last = add i32 %n, -1
  %wide = zext i32 %last to i64
  %bytes = shl nuw nsw i64 %wide, 1
  %offset = sub i64 -2, %bytes
  %end = getelementptr nuw i8, ptr %p, i64 %offset
  ret ptr %end
}

; That of an integer is computed at a greater width, and narrowed with the flag of its step.
define i32 @src_widened(i32 noundef %start, i32 noundef %n) {
entry:
  br label %loop
loop:
  %bits = phi i32 [ %start, %entry ], [ %more, %body ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %body ]
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %body
body:
  call void @use(i32 %left)
  %more = add nuw i32 %bits, 8
  %fewer = add i32 %left, -1
  br label %loop
exit:
  %result = phi i32 [ %bits, %loop ]
  ret i32 %result
}
define i32 @tgt_widened(i32 noundef %start, i32 noundef %n) {
entry:
  %first = zext i32 %start to i64
  %trips = zext i32 %n to i64
  %gain = shl nuw nsw i64 %trips, 3
  %sum = add i64 %first, %gain
  br label %loop
loop:
  %bits = phi i32 [ %start, %entry ], [ %more, %body ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %body ]
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %body
body:
  call void @use(i32 %left)
  %more = add nuw i32 %bits, 8
  %fewer = add i32 %left, -1
  br label %loop
exit:
  %result = trunc nuw i64 %sum to i32
  ret i32 %result
}
define i32 @bad_widened.1(i32 noundef %start, i32 noundef %n) {
entry:
  %first = zext i32 %start to i64
  %trips = zext i32 %n to i64
  %gain = shl nuw nsw i64 %trips, 3
  %sum = add i64 %first, %gain
  br label %loop
loop:
  %bits = phi i32 [ %start, %entry ], [ %more, %body ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %body ]
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %body
body:
  call void @use(i32 %left)
  %more = add nuw i32 %bits, 8
  %fewer = add i32 %left, -1
  br label %loop
exit:
  %result = trunc nsw i64 %sum to i32
  ret i32 %result
}

; An unrolled loop drops the exit tests between its copies, if their number divides the trip count.
define void @src_even(ptr noundef %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds i32, ptr %p, i64 %i
  store i16 0, ptr %first
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 286
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
define void @tgt_even(ptr noundef %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds i32, ptr %p, i64 %i
  store i16 0, ptr %first
  %j = add nuw nsw i64 %i, 1
  %second = getelementptr inbounds i32, ptr %p, i64 %j
  store i16 0, ptr %second
  %next = add nuw nsw i64 %i, 2
  %done = icmp eq i64 %next, 286
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
define void @src_odd(ptr noundef %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds i32, ptr %p, i64 %i
  store i16 0, ptr %first
  %next = add nuw nsw i64 %i, 1
  %done = icmp uge i64 %next, 287
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
define void @bad_odd.1(ptr noundef %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds i32, ptr %p, i64 %i
  store i16 0, ptr %first
  %j = add nuw nsw i64 %i, 1
  %second = getelementptr inbounds i32, ptr %p, i64 %j
  store i16 0, ptr %second
  %next = add nuw nsw i64 %i, 2
  %done = icmp uge i64 %next, 287
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A rotated loop needs no guard if it runs at least once.
define i32 @src_entered(ptr noundef %p, i32 noundef %x, i32 noundef %from) {
entry:
  %low = and i32 %x, 3
  %n = add nuw nsw i32 %low, 3
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %j, %body ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %body ]
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %body
body:
  %fewer = add i32 %left, -1
  %j = add i32 %i, 1
  %at = getelementptr inbounds i16, ptr %p, i32 %i
  store i16 7, ptr %at
  br label %loop
exit:
  ret i32 %i
}
define i32 @tgt_entered(ptr noundef %p, i32 noundef %x, i32 noundef %from) {
entry:
  %low = and i32 %x, 3
  %n = add nuw nsw i32 %low, 3
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %j, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %fewer = add i32 %left, -1
  %j = add i32 %i, 1
  %at = getelementptr inbounds i16, ptr %p, i32 %i
  store i16 7, ptr %at
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %j
}
define i32 @src_skipped(ptr noundef %p, i32 noundef %x, i32 noundef %from) {
entry:
  %low = and i32 %x, 3
  %n = add nuw nsw i32 %low, 0
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %j, %body ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %body ]
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %body
body:
  %fewer = add i32 %left, -1
  %j = add i32 %i, 1
  %at = getelementptr inbounds i16, ptr %p, i32 %i
  store i16 7, ptr %at
  br label %loop
exit:
  ret i32 %i
}
define i32 @bad_skipped.1(ptr noundef %p, i32 noundef %x, i32 noundef %from) {
entry:
  %low = and i32 %x, 3
  %n = add nuw nsw i32 %low, 0
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %j, %loop ]
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %fewer = add i32 %left, -1
  %j = add i32 %i, 1
  %at = getelementptr inbounds i16, ptr %p, i32 %i
  store i16 7, ptr %at
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %j
}

; A hoisted base equals the address of the first element, on the first iteration only.
define i8 @src_base(ptr noundef %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %base = getelementptr inbounds nuw i8, ptr %p, i64 16
  %at = getelementptr inbounds nuw i8, ptr %base, i64 %i
  %x = load i8, ptr %at
  %j = add i64 %i, 1
  %more = icmp ult i64 %j, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %x
}
define i8 @tgt_base(ptr noundef %p, i64 noundef %n) {
entry:
  %base = getelementptr inbounds nuw i8, ptr %p, i64 16
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %at = getelementptr inbounds nuw i8, ptr %base, i64 %i
  %x = load i8, ptr %at
  %j = add i64 %i, 1
  %more = icmp ult i64 %j, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %x
}
define i8 @bad_base.1(ptr noundef %p, i64 noundef %n) {
entry:
  %base = getelementptr inbounds nuw i8, ptr %p, i64 17
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %at = getelementptr inbounds nuw i8, ptr %base, i64 %i
  %x = load i8, ptr %at
  %j = add i64 %i, 1
  %more = icmp ult i64 %j, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %x
}
