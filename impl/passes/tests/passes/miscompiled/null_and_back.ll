; %moved has the address of null, but belongs to the object of %p. Null in its place would lose the second store.
define i32 @f(ptr noalias noundef %p, i64 noundef %address) noinline {
entry:
  store i32 0, ptr %p
  %down = sub i64 0, %address
  %moved = getelementptr i8, ptr %p, i64 %down
  %is_null = icmp eq ptr %moved, null
  br i1 %is_null, label %back, label %end
back:
  %same = phi ptr [ %moved, %entry ]
  %again = getelementptr i8, ptr %same, i64 %address
  store i32 1, ptr %again
  br label %end
end:
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @main() {
  %s = alloca i32
  %address = ptrtoint ptr %s to i64
  %r = call i32 @f(ptr %s, i64 %address)
  ret i32 %r
}
