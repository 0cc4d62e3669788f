; Values that compare equal need not stand for each other: they may be based on different objects.

declare void @use(ptr)

define void @src_number(ptr %p, i64 noundef %n) {
  %address = ptrtoint ptr %p to i64
  %is_same = icmp eq i64 %address, %n
  br i1 %is_same, label %same, label %end
same:
  %next = add nuw i64 %address, 1
  %q = inttoptr i64 %next to ptr
  store i8 0, ptr %q
  br label %end
end:
  ret void
}

define void @tgt_number(ptr %p, i64 noundef %n) {
  %address = ptrtoint ptr %p to i64
  %is_same = icmp eq i64 %address, %n
  br i1 %is_same, label %same, label %end
same:
  %next = sub i64 %address, -1
  %q = inttoptr i64 %next to ptr
  store i8 0, ptr %q
  br label %end
end:
  ret void
}

define void @bad_number.1(ptr %p, i64 noundef %n) {
  %address = ptrtoint ptr %p to i64
  %is_same = icmp eq i64 %address, %n
  br i1 %is_same, label %same, label %end
same:
  %next = add i64 %n, 1
  %q = inttoptr i64 %next to ptr
  store i8 0, ptr %q
  br label %end
end:
  ret void
}

define void @src_null(ptr noundef %p) {
  %is_null = icmp eq ptr %p, null
  %same = select i1 %is_null, ptr %p, ptr %p
  call void @use(ptr %same)
  ret void
}

define void @tgt_null(ptr noundef %p) {
  %is_null = icmp eq ptr %p, null
  %same = select i1 %is_null, ptr null, ptr %p
  call void @use(ptr %same)
  ret void
}

; Here a pointer that equals null can be moved back into its object.
define i8 @src_moved(ptr noundef %p, i64 %n) {
  %back = getelementptr i8, ptr %p, i64 %n
  %byte = load i8, ptr %back
  ret i8 %byte
}

define i8 @bad_moved.1(ptr noundef %p, i64 %n) {
  %is_null = icmp eq ptr %p, null
  %same = select i1 %is_null, ptr null, ptr %p
  %back = getelementptr i8, ptr %same, i64 %n
  %byte = load i8, ptr %back
  ret i8 %byte
}

define void @src_stored(ptr %p, ptr %cell) {
  store ptr %p, ptr %cell
  call void @use(ptr %p)
  ret void
}

define void @tgt_stored(ptr %p, ptr %cell) {
  store ptr %p, ptr %cell
  call void @use(ptr %p), !annotation !1
  ret void
}

define void @bad_stored.1(ptr %p, ptr %cell) {
  store ptr %p, ptr %cell, !captures !0
  call void @use(ptr %p)
  ret void
}

; The copy has lost its rights, so it does not stand for the pointer.
define void @src_weak(ptr %p, ptr %cell) {
  store ptr %p, ptr %cell, !captures !0
  %copy = load ptr, ptr %cell
  call void @use(ptr %p)
  ret void
}

define void @bad_weak.1(ptr %p, ptr %cell) {
  store ptr %p, ptr %cell, !captures !0
  %copy = load ptr, ptr %cell
  call void @use(ptr %copy)
  ret void
}

!0 = !{!"address"}
!1 = !{!"note"}
