; The fault that this guards against: vrp turns noalias %p into null, which is valid in this address space, and fre then ignores the store. lli-22 (x86-64 Linux; 158 is arch_prctl): 1 before, 0 after.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
@cell = global i32 7
declare i64 @syscall(i64, ...)
define i32 @f(ptr addrspace(256) noalias noundef %p) noinline {
entry:
  store i32 0, ptr addrspace(256) %p
  %first = icmp eq ptr addrspace(256) %p, null
  br i1 %first, label %mark, label %end
mark:
  %q = phi ptr addrspace(256) [ %p, %entry ]
  store i32 1, ptr addrspace(256) %q
  br label %end
end:
  %v = load i32, ptr addrspace(256) %p
  ret i32 %v
}
define i32 @main() {
  %e = call i64 (i64, ...) @syscall(i64 158, i64 4097, ptr @cell)
  %r = call i32 @f(ptr addrspace(256) null)
  ret i32 %r
}
