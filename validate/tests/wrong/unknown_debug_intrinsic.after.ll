declare void @llvm.dbg.foo()
define i32 @h() { call void @llvm.dbg.foo() noreturn
 ret i32 1 }
