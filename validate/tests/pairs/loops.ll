; Loops that are widened, deleted, unrolled or unswitched. Each @tgt_X is right, and no @bad_X.N is.

declare void @use(i64)
declare void @other()
declare i32 @retry(i32)

define void @src_widened(i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  call void @use(i64 %wide)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @tgt_widened(i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  %count = zext i32 %n to i64
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @src_unguarded(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  call void @use(i64 %wide)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The counter may start above its bound.
define void @bad_unguarded.1(i32 %n) {
entry:
  %count = zext i32 %n to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @src_deleted(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ne i32 %i, %n
  br i1 %more, label %loop, label %done
done:
  call void @other()
  ret i32 %i
}

define i32 @tgt_deleted(i32 noundef %n) {
  call void @other()
  ret i32 %n
}

define void @src_endless(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %more = icmp ne i32 %i, %n
  br i1 %more, label %loop, label %done
done:
  call void @other()
  ret void
}

; The loop never meets an odd bound.
define void @bad_endless.1(i32 noundef %n) {
  call void @other()
  ret void
}

define void @src_progress(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %more = icmp ne i32 %i, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  call void @other()
  ret void
}

define void @tgt_progress(i32 noundef %n) {
  call void @other()
  ret void
}

define void @bad_progress.1(i32 noundef %n) {
entry:
  call void @other()
  br label %hang
hang:
  br label %hang
}

define i32 @src_unrolled(i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %sum, %x
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 5
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

define i32 @tgt_unrolled(i32 noundef %x) {
  %r = mul i32 %x, 5
  ret i32 %r
}

define i32 @bad_unrolled.1(i32 noundef %x) {
  %r = mul i32 %x, 4
  ret i32 %r
}

define void @src_unswitched(i1 %flag) {
entry:
  br label %head
head:
  call void @use(i64 0)
  br i1 %flag, label %extra, label %head
extra:
  call void @other()
  br label %head
}

define void @tgt_unswitched(i1 %flag) {
entry:
  %fixed = freeze i1 %flag
  br i1 %fixed, label %with, label %without
with:
  call void @use(i64 0)
  call void @other()
  br label %with
without:
  call void @use(i64 0)
  br label %without
}

; The first call may not return, so the flag may be poison.
define void @bad_unswitched.1(i1 %flag) {
entry:
  br i1 %flag, label %with, label %without
with:
  call void @use(i64 0)
  call void @other()
  br label %with
without:
  call void @use(i64 0)
  br label %without
}

define i32 @src_early(ptr %p, i32 noundef %a, i32 noundef %b) {
  store i32 1, ptr %p
  %q = udiv i32 %a, %b
  ret i32 %q
}

define i32 @tgt_early(ptr %p, i32 noundef %a, i32 noundef %b) {
  %q = udiv i32 %a, %b
  store i32 1, ptr %p
  ret i32 %q
}

define i32 @bad_early.1(ptr %p, i32 noundef %a, i32 noundef %b) {
  %unused = udiv i32 %b, %a
  store i32 1, ptr %p
  %q = udiv i32 %a, %b
  ret i32 %q
}

; The `undef` that one phi begins with is no reason to take it for another.
define i32 @src_retried(i32 noundef %first) {
entry:
  br label %again
again:
  %status = phi i32 [ %first, %entry ], [ %next, %latch ]
  %kept = phi i32 [ undef, %entry ], [ %result, %latch ]
  %next = call i32 @retry(i32 %status)
  %is_done = icmp eq i32 %next, 0
  br i1 %is_done, label %fetch, label %latch
fetch:
  br label %latch
latch:
  %result = phi i32 [ %status, %fetch ], [ %kept, %again ]
  br i1 %is_done, label %out, label %again
out:
  ret i32 %result
}

define i32 @tgt_retried(i32 noundef %first) {
entry:
  br label %again
again:
  %status = phi i32 [ %first, %entry ], [ %next, %again ]
  %next = call i32 @retry(i32 %status)
  %is_done = icmp eq i32 %next, 0
  br i1 %is_done, label %out, label %again
out:
  ret i32 %status
}

define i32 @bad_retried.1(i32 noundef %first) {
entry:
  br label %again
again:
  %status = phi i32 [ %first, %entry ], [ %next, %again ]
  %next = call i32 @retry(i32 %status)
  %is_done = icmp eq i32 %next, 0
  br i1 %is_done, label %out, label %again
out:
  ret i32 %first
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
