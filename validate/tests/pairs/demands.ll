; What the original's calls, assumptions and parameters demand. Each @src_NAME is followed by a right result and by its
; near misses.
target datalayout = "e-i64:64"

declare void @use(ptr)
declare void @other(ptr)
declare void @llvm.assume(i1)
declare i8 @peek() memory(read)

define i8 @src_aligned(ptr %p) { call void @use(ptr noundef align 4 %p)  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt_aligned(ptr %p) { call void @use(ptr noundef align 4 %p)  %r = load i8, ptr %p, align 4  ret i8 %r }
define i8 @bad_aligned.1(ptr %p) { call void @use(ptr noundef align 4 %p)  %r = load i8, ptr %p, align 8  ret i8 %r }

; Without `noundef`, a misaligned argument is only poison.
define i8 @src_lenient(ptr %p) { call void @use(ptr align 4 %p)  %r = load i8, ptr %p  ret i8 %r }
define i8 @bad_lenient.1(ptr %p) { call void @use(ptr align 4 %p)  %r = load i8, ptr %p, align 4  ret i8 %r }

define i32 @src_offset(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16, i64 4) ]
  %q = getelementptr i8, ptr %p, i64 12
  %r = load i32, ptr %q, align 1
  ret i32 %r
}
define i32 @tgt_offset(ptr %p) { %q = getelementptr i8, ptr %p, i64 12  %r = load i32, ptr %q, align 16  ret i32 %r }
define i32 @bad_offset.1(ptr %p) { %q = getelementptr i8, ptr %p, i64 12  %r = load i32, ptr %q, align 32  ret i32 %r }

define void @src_bundle(ptr %p, ptr %q) { call void @use(ptr noundef nonnull %p)  ret void }
define void @tgt_bundle(ptr %p, ptr %q) { call void @use(ptr %p)  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]  ret void }
define void @bad_bundle.1(ptr %p, ptr %q) { call void @use(ptr %p)  call void @llvm.assume(i1 true) [ "nonnull"(ptr %q) ]  ret void }
define void @bad_bundle.2(ptr %p, ptr %q) { call void @use(ptr %p)  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 2) ]  ret void }

define void @src_early(ptr %p) { call void @use(ptr dereferenceable(2) %p)  ret void }
define void @tgt_early(ptr %p) { %v = load i16, ptr %p, align 1  call void @use(ptr %p)  ret void }
define void @bad_early.1(ptr %p) { %v = load i32, ptr %p, align 1  call void @use(ptr %p)  ret void }
define void @bad_early.2(ptr %p) { call void @use(ptr %p)  %v = load i16, ptr %p, align 1  ret void }

define void @src_maybe(ptr dereferenceable_or_null(4) %p) { ret void }
define void @tgt_maybe(ptr dereferenceable_or_null(4) %p) {
  %c = icmp eq ptr %p, null
  br i1 %c, label %end, label %read
read:
  %v = load i32, ptr %p, align 1
  br label %end
end:
  ret void
}
define void @bad_maybe.1(ptr dereferenceable_or_null(4) %p) { %v = load i32, ptr %p, align 1  ret void }

define void @src_direct(ptr %f, ptr %p) { call void %f(ptr %p)  ret void }
define void @tgt_direct(ptr %f, ptr %p) {
  %c = icmp eq ptr %f, @use
  br i1 %c, label %known, label %unknown
known:
  call void @use(ptr %p)
  ret void
unknown:
  call void %f(ptr %p)
  ret void
}
define void @bad_direct.1(ptr %f, ptr %p) {
  %c = icmp eq ptr %f, @use
  br i1 %c, label %known, label %unknown
known:
  call void @other(ptr %p)
  ret void
unknown:
  call void %f(ptr %p)
  ret void
}

; A call that has returned returns again, with the same answer until something writes.
define i8 @src_again(ptr %p) { %a = call i8 @peek()  %b = call i8 @peek()  ret i8 %b }
define i8 @tgt_again(ptr %p) { %a = call i8 @peek()  ret i8 %a }
define i8 @bad_again.1(ptr %p) { ret i8 0 }
define i8 @src_written(ptr %p) { %a = call i8 @peek()  store i8 1, ptr %p  %b = call i8 @peek()  ret i8 %b }
define i8 @bad_written.1(ptr %p) { %a = call i8 @peek()  store i8 1, ptr %p  ret i8 %a }

define void @src_dead(ptr dead_on_return %p, ptr %q) { store i8 1, ptr %q  store i8 2, ptr %p  ret void }
define void @tgt_dead(ptr dead_on_return %p, ptr %q) { store i8 1, ptr %q  ret void }
define void @bad_dead.1(ptr dead_on_return %p, ptr %q) { store i8 2, ptr %p  ret void }

define void @src_forbidden(ptr readonly %p, i1 noundef %c) {
  %v = load i8, ptr %p
  br i1 %c, label %write, label %end
write:
  store i8 1, ptr %p
  ret void
end:
  ret void
}
define void @tgt_forbidden(ptr readonly %p, i1 noundef %c) { br i1 %c, label %write, label %end  write: unreachable  end: ret void }
define void @bad_forbidden.1(ptr readonly %p, i1 noundef %c) { unreachable }
