; The fault that this guards against: fre moves the load above the call that grows its object, as the LangRef lets an mmap grow. lli-22: 0 before, SIGSEGV after.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
@base = global ptr null
declare ptr @mmap(ptr, i64, i32, i32, i32, i64) nounwind willreturn nosync
declare i32 @munmap(ptr, i64)
declare void @srand(i32)
define void @grow() noinline nounwind willreturn nosync {
  %b = load ptr, ptr @base
  %end = getelementptr i8, ptr %b, i64 4096
  %m = call ptr @mmap(ptr %end, i64 4096, i32 3, i32 50, i32 -1, i64 0)
  ret void
}
define i32 @f(ptr noalias readonly %p, i1 noundef %is_big) noinline {
entry:
  %at = getelementptr i8, ptr %p, i64 4096
  br i1 %is_big, label %peek, label %small
peek:
  %old = load i32, ptr %at
  call void @srand(i32 %old)
  br label %join
small:
  call void @srand(i32 0)
  br label %join
join:
  call void @grow()
  %v = load i32, ptr %at
  ret i32 %v
}
define i32 @main() {
  %p = call ptr @mmap(ptr null, i64 8192, i32 3, i32 34, i32 -1, i64 0)
  %second = getelementptr i8, ptr %p, i64 4096
  %e = call i32 @munmap(ptr %second, i64 4096)
  store ptr %p, ptr @base
  %r = call i32 @f(ptr %p, i1 false)
  ret i32 %r
}
