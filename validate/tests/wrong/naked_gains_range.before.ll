target triple = "x86_64-pc-linux-gnu"
define  i32 @g() naked noinline { call void asm sideeffect "movl $$5, %eax; ret", ""()
 unreachable }
define i32 @main() { %r = call i32 @g()
 ret i32 %r }
