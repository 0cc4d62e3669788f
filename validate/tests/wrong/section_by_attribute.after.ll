@x = global i32 0
@c = internal global ptr @init #0
define internal void @init() { store i32 7, ptr @x
 ret void }
attributes #0 = { "data-section"=".init_array" }
define i32 @main() { %x = load i32, ptr @x
 ret i32 %x }
