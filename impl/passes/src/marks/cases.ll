; The outer loop may be endless. Threading leaves only the inner one's latch to close it.
define void @rotated() {
entry:
  br label %outer
outer:
  %start = phi i32 [ 1, %entry ], [ 0, %again ]
  br label %inner
inner:
  %i = phi i32 [ %start, %outer ], [ 1, %latch ]
  %more = icmp eq i32 %i, 0
  br i1 %more, label %latch, label %again
latch:
  br label %inner, !llvm.loop !0
again:
  br label %outer
}

; A run may go through `spin` for ever, so a shared latch promises nothing.
define void @latches_disagree(i1 noundef %a, i1 noundef %b) {
entry:
  br label %head
head:
  br i1 %a, label %spin, label %body
spin:
  br label %head
body:
  br i1 %b, label %work, label %latch
work:
  call void @work()
  br label %latch
latch:
  %again = phi i1 [ true, %work ], [ %a, %body ]
  br i1 %again, label %head, label %exit, !llvm.loop !0
exit:
  ret void
}

; Once `inner` is no entry, its way out closes the outer cycle.
define void @entry_is_dropped(i1 noundef %a) {
entry:
  br i1 false, label %inner, label %outer
inner:
  br i1 %a, label %inner, label %outer, !llvm.loop !0
outer:
  br label %inner
}

; Without the empty `outer`, both cycles are one loop.
define void @entry_is_skipped(i1 noundef %a, i1 noundef %b) {
entry:
  br i1 %a, label %outer, label %inner
inner:
  br i1 %b, label %latch, label %rest
latch:
  br label %inner, !llvm.loop !0
rest:
  call void @work()
  br label %outer
outer:
  br label %inner
}

define void @two_latches(i1 noundef %a) {
entry:
  br label %head
head:
  br i1 %a, label %head, label %spin, !llvm.loop !0
spin:
  br label %head
}

declare void @work()

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
