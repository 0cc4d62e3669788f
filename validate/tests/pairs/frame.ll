; What a call cannot do to an alloca, and what an alloca's address cannot be.

@variable = global i32 0
@kept = global ptr null

declare void @look(ptr)
declare void @keep(ptr)
declare void @anything()

define i32 @src_lent() {
  %slot = alloca i32
  store i32 7, ptr %slot
  call void @look(ptr readonly captures(none) %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}
define i32 @tgt_lent() {
  %slot = alloca i32
  store i32 7, ptr %slot
  call void @look(ptr readonly captures(none) %slot)
  ret i32 7
}

; The callee may write through the copy that was stored earlier.
define i32 @src_published() {
  %slot = alloca i32
  store i32 7, ptr %slot
  store ptr %slot, ptr @kept
  call void @look(ptr readonly captures(none) %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}
define i32 @bad_published.1() {
  %slot = alloca i32
  store i32 7, ptr %slot
  store ptr %slot, ptr @kept
  call void @look(ptr readonly captures(none) %slot)
  ret i32 7
}

define i32 @src_written() {
  %slot = alloca i32
  store i32 7, ptr %slot
  call void @look(ptr captures(none) %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}
define i32 @bad_written.1() {
  %slot = alloca i32
  store i32 7, ptr %slot
  call void @look(ptr captures(none) %slot)
  ret i32 7
}

define i32 @src_later() {
  %slot = alloca i32
  store i32 7, ptr %slot
  call void @anything()
  %r = load i32, ptr %slot
  call void @keep(ptr %slot)
  ret i32 %r
}
define i32 @tgt_later() {
  %slot = alloca i32
  store i32 7, ptr %slot
  call void @anything()
  call void @keep(ptr %slot)
  ret i32 7
}

; On the second iteration the address has escaped.
define i32 @src_again(i1 %more) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  store i32 7, ptr %slot
  call void @anything()
  %r = load i32, ptr %slot
  call void @keep(ptr %slot)
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %r
}
define i32 @bad_again.1(i1 %more) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  store i32 7, ptr %slot
  call void @anything()
  call void @keep(ptr %slot)
  br i1 %more, label %loop, label %exit
exit:
  ret i32 7
}

define i1 @src_distinct() {
  %slot = alloca i32
  %r = icmp ne ptr @variable, %slot
  ret i1 %r
}
define i1 @tgt_distinct() {
  ret i1 true
}
define i1 @bad_distinct.1() {
  ret i1 false
}

define i1 @src_empty() {
  %slot = alloca [0 x i8]
  %r = icmp ne ptr @variable, %slot
  ret i1 %r
}
define i1 @bad_empty.1() {
  ret i1 true
}

; A lifetime marker of a dropped alloca does not hold up the store after it.
define void @src_marked(i16 %x) {
  %slot = alloca i64
  %zero = and i16 %x, 0
  call void @llvm.lifetime.start.p0(ptr %slot)
  %low = and i16 %zero, 1
  %index = sext i16 %low to i64
  %p = getelementptr i16, ptr @variable, i64 %index
  store i16 0, ptr %p
  ret void
}
define void @tgt_marked(i16 %x) {
  store i16 0, ptr @variable
  ret void
}
