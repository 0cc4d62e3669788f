; Each @src_X has a right result @tgt_X, which must be proved, and near misses @bad_X.N, which must not be.

declare void @work(i32)
declare void @other()

define i32 @src_thread(i1 %c, i32 %x) {
entry:
  br i1 %c, label %a, label %join
a:
  call void @other()
  br label %join
join:
  %flag = phi i1 [ true, %a ], [ false, %entry ]
  call void @work(i32 %x)
  br i1 %flag, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 %x
}

define i32 @tgt_thread(i1 %0, i32 %1) {
  br i1 %0, label %3, label %4
3:
  call void @other()
  call void @work(i32 %1)
  ret i32 1
4:
  call void @work(i32 %1)
  ret i32 %1
}

; The calls are in another order.
define i32 @bad_thread.1(i1 %0, i32 %1) {
  br i1 %0, label %3, label %4
3:
  call void @work(i32 %1)
  call void @other()
  ret i32 1
4:
  call void @work(i32 %1)
  ret i32 %1
}

; One way lacks a call.
define i32 @bad_thread.2(i1 %0, i32 %1) {
  br i1 %0, label %3, label %4
3:
  call void @other()
  call void @work(i32 %1)
  ret i32 1
4:
  ret i32 %1
}

; The counter is never negative, on any trip.
define i32 @src_count(i32 noundef %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %out
body:
  %negative = icmp slt i32 %i, 0
  br i1 %negative, label %odd, label %latch
odd:
  call void @other()
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  br label %head
out:
  ret i32 %i
}

define i32 @tgt_count(i32 noundef %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %out
body:
  %next = add nuw nsw i32 %i, 1
  br label %head
out:
  ret i32 %i
}

; It goes wrong on trip 1,000 and on no other.
define i32 @bad_count.1(i32 noundef %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %out
body:
  %late = icmp eq i32 %i, 999
  %step = select i1 %late, i32 7, i32 1
  %next = add nsw i32 %i, %step
  br label %head
out:
  ret i32 %i
}

; A state machine, threaded across its loop's header.
define void @src_machine(i32 noundef %n) {
entry:
  br label %head
head:
  %state = phi i32 [ 0, %entry ], [ 1, %ping ], [ 0, %pong ]
  %left = phi i32 [ %n, %entry ], [ %left, %ping ], [ %less, %pong ]
  switch i32 %state, label %out [ i32 0, label %ping  i32 1, label %pong ]
ping:
  call void @work(i32 %left)
  br label %head
pong:
  %less = add i32 %left, -1
  %done = icmp sle i32 %less, 0
  br i1 %done, label %out, label %head
out:
  ret void
}

define void @tgt_machine(i32 noundef %n) {
entry:
  br label %ping
ping:
  %left = phi i32 [ %n, %entry ], [ %less, %ping ]
  call void @work(i32 %left)
  %less = add i32 %left, -1
  %done = icmp sle i32 %less, 0
  br i1 %done, label %out, label %ping
out:
  ret void
}

; It passes the value of the first trip.
define void @bad_machine.1(i32 noundef %n) {
entry:
  br label %ping
ping:
  %left = phi i32 [ %n, %entry ], [ %less, %ping ]
  call void @work(i32 %n)
  %less = add i32 %left, -1
  %done = icmp sle i32 %less, 0
  br i1 %done, label %out, label %ping
out:
  ret void
}

define i32 @src_ends(i1 noundef %c) {
entry:
  br i1 %c, label %spin, label %out
spin:
  br label %spin
out:
  ret i32 0
}

define i32 @tgt_ends(i1 noundef %c) {
entry:
  br i1 %c, label %spin, label %out
spin:
  br label %again
again:
  br label %spin
out:
  ret i32 0
}

; It never ends.
define i32 @bad_ends.1(i1 noundef %c) {
entry:
  br label %spin
spin:
  br label %spin
}

; It always ends.
define i32 @bad_ends.2(i1 noundef %c) {
  ret i32 0
}

; The endless loop has become undefined.
define i32 @bad_ends.3(i1 noundef %c) {
entry:
  br i1 %c, label %spin, label %out
spin:
  br label %spin, !llvm.loop !0
out:
  ret i32 0
}

; What precedes undefined behaviour is void, unless it may not return.
define void @src_doomed(i32 noundef %x, ptr %p) {
entry:
  switch i32 %x, label %out [ i32 1, label %store  i32 2, label %call ]
store:
  store i32 1, ptr %p
  unreachable
call:
  call void @other()
  unreachable
out:
  ret void
}

define void @tgt_doomed(i32 noundef %x, ptr %p) {
entry:
  %two = icmp eq i32 %x, 2
  br i1 %two, label %call, label %out
call:
  call void @other()
  unreachable
out:
  ret void
}

define void @bad_doomed.1(i32 noundef %x, ptr %p) {
  ret void
}

define i32 @src_divide(i32 noundef %x, i32 noundef %y) {
entry:
  %zero = icmp eq i32 %y, 0
  br i1 %zero, label %join, label %divide
divide:
  %q = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ %q, %divide ]
  ret i32 %r
}

define i32 @tgt_divide(i32 noundef %x, i32 noundef %y) {
  %zero = icmp eq i32 %y, 0
  %safe = select i1 %zero, i32 1, i32 %y
  %q = udiv i32 %x, %safe
  %r = select i1 %zero, i32 0, i32 %q
  ret i32 %r
}

define i32 @bad_divide.1(i32 noundef %x, i32 noundef %y) {
  %zero = icmp eq i32 %y, 0
  %q = udiv i32 %x, %y
  %r = select i1 %zero, i32 0, i32 %q
  ret i32 %r
}

declare void @once() noduplicate

define void @src_unique(i1 noundef %c) {
entry:
  br i1 %c, label %a, label %join
a:
  call void @other()
  br label %join
join:
  call void @once()
  ret void
}

define void @tgt_unique(i1 noundef %c) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @other()
  br label %join
b:
  br label %join
join:
  call void @once()
  ret void
}

define void @bad_unique.1(i1 noundef %c) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @other()
  call void @once()
  ret void
b:
  call void @once()
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
