declare i32 @abs(i32)

define i32 @main() { %r = call i32 @abs(i32 0) nobuiltin
 ret i32 %r }
