$f = comdat any
@v = linkonce_odr global i32 3, comdat($f)
define linkonce_odr i32 @f() comdat { ret i32 0 }
define i32 @user() { %r = call i32 @f()
 ret i32 %r }
