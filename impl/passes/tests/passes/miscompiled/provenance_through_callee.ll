; As inttoptr_provenance.ll, with the `inttoptr` in a callee.
define void @set(i64 %address) noinline {
  %q = inttoptr i64 %address to ptr
  store i32 1, ptr %q
  ret void
}
define i32 @f(ptr noalias noundef %p, i64 noundef %x) noinline {
entry:
  store i32 0, ptr %p
  %i = ptrtoint ptr %p to i64
  %same = icmp eq i64 %i, %x
  br i1 %same, label %own, label %other
own:
  call void @set(i64 %i)
  br label %join
other:
  call void @set(i64 %x)
  br label %join
join:
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @main() {
  %s = alloca i32
  %x = ptrtoint ptr %s to i64
  %r = call i32 @f(ptr %s, i64 %x)
  ret i32 %r
}
