declare void @llvm.dbg.foo()
define i32 @h() { 
 ret i32 1 }
