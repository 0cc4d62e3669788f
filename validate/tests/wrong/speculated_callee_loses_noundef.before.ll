declare i32 @g(i32 noundef) speculatable memory(none) nounwind willreturn
define void @h() { 
 ret void }
define void @f() { ret void }
