declare i32 @g(i32 ) speculatable memory(none) nounwind willreturn
define void @h() { call i32 @g(i32 poison)
 ret void }
define void @f() { ret void }
