define void @f(i1 noundef %c) { br i1 %c, label %l, label %m
l: br label %m
m: br label %l
}
define i32 @main() { call void @f(i1 true)
 ret i32 0 }
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
