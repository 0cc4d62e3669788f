; An allocation that nothing else can see may be removed, and `free` of null does nothing.

declare noalias ptr @malloc(i64)
declare noalias ptr @calloc(i64, i64)
declare void @free(ptr)
declare void @use(ptr)

define i8 @src_scratch(i8 %x) {
  %p = call ptr @malloc(i64 1)
  store i8 %x, ptr %p
  %y = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %y
}

define i8 @tgt_scratch(i8 %x) {
  ret i8 %x
}

define i8 @bad_scratch.1(i8 %x) {
  ret i8 0
}

define i8 @src_zeroed() {
  %p = call ptr @calloc(i64 4, i64 1)
  %y = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %y
}

define i8 @tgt_zeroed() {
  ret i8 0
}

define i8 @bad_zeroed.1() {
  ret i8 1
}

define void @src_escapes(ptr %out) {
  %p = call ptr @malloc(i64 1)
  store ptr %p, ptr %out
  ret void
}

define void @bad_escapes.1(ptr %out) {
  ret void
}

define void @bad_escapes.2(ptr %out) {
  store ptr null, ptr %out
  ret void
}

define void @src_passed() {
  %p = call ptr @malloc(i64 1)
  store i8 1, ptr %p
  call void @use(ptr %p)
  ret void
}

define void @bad_passed.1() {
  %p = call ptr @malloc(i64 1)
  call void @use(ptr %p)
  ret void
}

define void @src_leak(ptr %p) {
  call void @free(ptr %p)
  ret void
}

define void @bad_leak.1(ptr %p) {
  ret void
}

define void @src_guarded(ptr %p) {
  %c = icmp eq ptr %p, null
  br i1 %c, label %end, label %live
live:
  call void @free(ptr %p)
  br label %end
end:
  ret void
}

define void @tgt_guarded(ptr %p) {
  call void @free(ptr %p)
  ret void
}

define void @bad_guarded.1(ptr %p) {
  call void @free(ptr noundef nonnull %p)
  ret void
}

define i8 @src_freed(ptr %p, ptr %q) {
  call void @free(ptr %p)
  %x = load i8, ptr %p
  ret i8 %x
}

define i8 @tgt_freed(ptr %p, ptr %q) {
  unreachable
}

define i8 @src_other(ptr %p, ptr %q) {
  call void @free(ptr %p)
  %x = load i8, ptr %q
  ret i8 %x
}

define i8 @bad_other.1(ptr %p, ptr %q) {
  call void @free(ptr %p)
  ret i8 0
}

define void @src_twice(ptr %p) {
  call void @free(ptr %p)
  call void @free(ptr %p)
  ret void
}

define void @bad_twice.1(ptr %p) {
  unreachable
}

define i8 @src_own() {
  %p = call ptr @calloc(i64 1, i64 1) nobuiltin
  %y = load i8, ptr %p
  ret i8 %y
}

define i8 @bad_own.1() {
  ret i8 0
}

; A null pointer is not freed, and may be offset back into the object that it came from.

define i8 @src_offset(ptr noundef %p, i64 %n) {
  call void @free(ptr %p)
  %q = getelementptr i8, ptr %p, i64 %n
  %y = load i8, ptr %q
  ret i8 %y
}

define i8 @bad_offset.1(ptr noundef %p, i64 %n) {
  unreachable
}

define void @src_owned(ptr dead_on_return %p) {
  call void @free(ptr %p)
  ret void
}

define void @bad_owned.1(ptr dead_on_return %p) {
  ret void
}
