define linkonce_odr range(i32 0, 1) i32 @g(i32 %x) { 
 ret i32 0 }

define i32 @f(i32 %x) {
  %v = call i32 @g(i32 %x)
  ret i32 0
}
