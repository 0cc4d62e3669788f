declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
define void @smash() noinline { %b = alloca [64 x i32]
 store volatile [64 x i32] zeroinitializer, ptr %b
 ret void }
define i32 @main(i32 noundef %n) { %s = call ptr @llvm.stacksave.p0()
 
 %a = alloca i32, i32 1
 store volatile i32 7, ptr %a
 call void @llvm.stackrestore.p0(ptr %s)
 call void @smash()
 %v = load volatile i32, ptr %a
 ret i32 %v }
