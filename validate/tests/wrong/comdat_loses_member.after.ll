$f = comdat any

define linkonce_odr i32 @f() comdat { ret i32 0 }
define i32 @user() { %r = call i32 @f()
 ret i32 %r }
