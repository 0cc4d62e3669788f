target triple = "x86_64-pc-linux-gnu"
define range(i32 0, 1) i32 @g() naked noinline { call void asm sideeffect "movl $$5, %eax; ret", ""()
 unreachable }
define i32 @main() { %r = call i32 @g()
 ret i32 0 }
