@v = global i32 1
declare void @use(i32)
declare void @wait() memory(read)

define void @f(ptr %callee, <2 x i32> %lanes) {
  %reply = call i32 %callee()
  %loaded = load i32, ptr @v
  %lane = extractelement <2 x i32> %lanes, i64 1
  %part = add i32 %reply, %loaded
  %sum = add i32 %part, %lane
  call void @use(i32 %sum)
  call void @wait()
  ret void
}
