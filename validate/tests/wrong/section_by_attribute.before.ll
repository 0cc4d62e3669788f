@x = global i32 0

define i32 @main() { %x = load i32, ptr @x
 ret i32 %x }
