define void @f(i1 noundef %c) { br label %l
l: br i1 %c, label %m, label %x, !llvm.loop !0
m: br label %l
x: ret void }
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
