define void @f(i1 noundef %c) { br label %l
l: br i1 %c, label %l, label %x, !llvm.loop !0
x: ret void }
!0 = distinct !{!0, !2, !3}
!1 = !{!"llvm.loop.mustprogress"}
!2 = !{!"llvm.loop.unroll.count", i32 2}
!3 = !{!"llvm.loop.unroll.followup_all", !1}
