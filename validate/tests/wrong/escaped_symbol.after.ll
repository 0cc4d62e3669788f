declare i32 @abs(i32)
define internal i32 @"\01abs"(i32 %x) { ret i32 7 }
define i32 @main() { %r = call i32 @abs(i32 0) nobuiltin
 ret i32 %r }
