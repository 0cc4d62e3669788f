define void @f(i1 noundef %c) { br i1 %c, label %l, label %m
l: br label %m, !llvm.loop !0
m: br label %l, !llvm.loop !0
}
define i32 @main() { call void @f(i1 true)
 ret i32 0 }
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
