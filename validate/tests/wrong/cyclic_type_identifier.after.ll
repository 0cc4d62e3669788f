@g = global i8 0, !type !4
!4 = !{i64 0, !0}
!0 = !{!1}
!1 = !{!0}
!2 = !{!3}
!3 = !{!2}
declare i1 @llvm.type.test(ptr, metadata)
define i1 @h() { %r = call i1 @llvm.type.test(ptr @g, metadata !2)
 ret i1 %r }
define void @f() { ret void }
