define linkonce_odr  i32 @g(i32 %x) { %a = add nuw i32 %x, -1
 %r = add i32 %a, 1
 ret i32 %r }

define i32 @f(i32 %x) {
  %v = call i32 @g(i32 %x)
  ret i32 %v
}
