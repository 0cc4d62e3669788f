; The fault that this guards against: llvm.eh.sjlj.setjmp returns twice without saying so, and fre forwards 5 across it. lli-22: 6 before, 5 after.
@buffer = global [5 x ptr] zeroinitializer, align 16
define void @jump() noinline {
  call void @llvm.eh.sjlj.longjmp(ptr @buffer)
  unreachable
}
define i32 @f() noinline "frame-pointer"="all" {
entry:
  %s = alloca i32
  store i32 5, ptr %s
  %fp = call ptr @llvm.frameaddress.p0(i32 0)
  store ptr %fp, ptr @buffer
  %sp = call ptr @llvm.stacksave.p0()
  store ptr %sp, ptr getelementptr (ptr, ptr @buffer, i64 2)
  %r = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %z = icmp eq i32 %r, 0
  br i1 %z, label %first, label %second
first:
  store i32 6, ptr %s
  call void @jump()
  unreachable
second:
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @main() {
  %r = call i32 @f()
  ret i32 %r
}
declare i32 @llvm.eh.sjlj.setjmp(ptr) nounwind
declare void @llvm.eh.sjlj.longjmp(ptr) noreturn nounwind
declare ptr @llvm.frameaddress.p0(i32) nounwind
declare ptr @llvm.stacksave.p0() nounwind
