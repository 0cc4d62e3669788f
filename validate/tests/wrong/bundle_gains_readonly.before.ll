declare void @g(ptr readonly captures(none)) nounwind willreturn
define i32 @f() { %p = alloca i32
 store i32 1, ptr %p
 call void @g(ptr  %p) [ "foo"() ]
 %v = load i32, ptr %p
 ret i32 %v }
