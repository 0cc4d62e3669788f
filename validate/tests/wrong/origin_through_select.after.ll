declare ptr @llvm.ptrmask.p0.i64(ptr,i64)
define void @put(i64 %a) { %r = inttoptr i64 %a to ptr
 store i32 1, ptr %r
 ret void }
define i32 @f(ptr noalias %p, i64 noundef %x, i1 noundef %k) { %q = select i1 %k, ptr %p, ptr %p
 %i = ptrtoint ptr %q to i64
 %c = icmp eq i64 %i, %x
 br i1 %c, label %y, label %n
y: store i32 0, ptr %p
 call void @put(i64 %x)
 %v = load i32, ptr %p
 ret i32 %v
n: ret i32 2 }
