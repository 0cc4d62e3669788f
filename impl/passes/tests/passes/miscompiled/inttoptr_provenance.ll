; The fault that this guards against: fre puts %x for %i, so the store is no longer based on noalias %p. With --passes fre,cfg,fre, or the default twice, lli-22 gives 1 before and 0 after.
define i32 @f(ptr noalias noundef %p, i64 noundef %x) noinline {
entry:
  store i32 0, ptr %p
  %theirs = inttoptr i64 %x to ptr
  %i = ptrtoint ptr %p to i64
  %same = icmp eq i64 %i, %x
  br i1 %same, label %own, label %join
own:
  %ours = inttoptr i64 %i to ptr
  br label %join
join:
  %q = phi ptr [ %ours, %own ], [ %theirs, %entry ]
  store i32 1, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @main() {
  %s = alloca i32
  %x = ptrtoint ptr %s to i64
  %r = call i32 @f(ptr %s, i64 %x)
  ret i32 %r
}
