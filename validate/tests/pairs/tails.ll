; Calls that gain `tail`, and guards. Each @src_NAME is followed by a right result or by its near misses.
declare void @work()
declare void @keep(ptr)
declare void @look(ptr captures(none))
declare void @show(i1)
declare void @llvm.va_start(ptr)
declare float @llvm.sqrt.f32(float)
declare void @llvm.experimental.guard(i1, ...)
@list = global [4 x ptr] zeroinitializer

define void @src_escape() { %a = alloca i8  call void @work()  call void @keep(ptr %a)  call void @work()  ret void }
define void @tgt_escape() { %a = alloca i8  tail call void @work()  call void @keep(ptr %a)  call void @work()  ret void }
define void @bad_escape.1() { %a = alloca i8  call void @work()  tail call void @keep(ptr %a)  call void @work()  ret void }
define void @bad_escape.2() { %a = alloca i8  call void @work()  call void @keep(ptr %a)  tail call void @work()  ret void }

define void @src_lent(ptr byval(i16) %p) { %q = getelementptr i8, ptr %p, i64 1  call void @look(ptr %q)  call void @work()  ret void }
define void @tgt_lent(ptr byval(i16) %p) { %q = getelementptr i8, ptr %p, i64 1  call void @look(ptr %q)  tail call void @work()  ret void }
define void @bad_lent.1(ptr byval(i16) %p) { %q = getelementptr i8, ptr %p, i64 1  tail call void @look(ptr %q)  call void @work()  ret void }

; The second trip comes after the escape.
define void @src_loop(i1 %again) {
entry:
  %a = alloca i8
  br label %loop
loop:
  call void @work()
  store ptr %a, ptr @list
  br i1 %again, label %loop, label %end
end:
  ret void
}
define void @bad_loop.1(i1 %again) {
entry:
  %a = alloca i8
  br label %loop
loop:
  tail call void @work()
  store ptr %a, ptr @list
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @src_variadic(...) { call void @llvm.va_start(ptr @list)  call void @work()  ret void }
define void @bad_variadic.1(...) { call void @llvm.va_start(ptr @list)  tail call void @work()  ret void }

define float @src_root(float %x) { %r = call float @llvm.sqrt.f32(float %x)  ret float %r }
define float @tgt_root(float %x) { %unused = fneg float %x  %r = tail call float @llvm.sqrt.f32(float %x)  ret float %r }

define void @src_passed(i1 %c) {
  call void @show(i1 %c)
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]
  call void @show(i1 %c)
  ret void
}
define void @tgt_passed(i1 %c) {
  call void @show(i1 %c)
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]
  call void @show(i1 true)
  ret void
}
define void @bad_passed.1(i1 %c) {
  call void @show(i1 true)
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]
  call void @show(i1 true)
  ret void
}
define void @bad_passed.2(i1 %c) {
  call void @show(i1 %c)
  call void (i1, ...) @llvm.experimental.guard(i1 true) [ "deopt"() ]
  call void @show(i1 true)
  ret void
}
define void @bad_passed.3(i1 %c) { call void @show(i1 %c)  call void @show(i1 %c)  ret void }

define void @src_twice(i1 %c) {
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]
  ret void
}
define void @tgt_twice(i1 %c) { call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]  ret void }

; A call gains `nounwind`, and an `invoke` becomes a call.
declare i32 @__gxx_personality_v0(...)
declare i8 @safe() nounwind
declare i8 @unsafe()

define void @src_last() nounwind { call void @work()  ret void }
define void @tgt_last() nounwind { call void @work() nounwind  ret void }
define void @src_passing() { call void @work()  ret void }
define void @bad_passing.1() { call void @work() nounwind  ret void }

define i8 @src_invoked() personality ptr @__gxx_personality_v0 {
  %x = invoke i8 @safe() to label %next unwind label %pad
next:
  ret i8 %x
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret i8 0
}
define i8 @tgt_invoked() personality ptr @__gxx_personality_v0 { %x = call i8 @safe()  ret i8 %x }
define i8 @bad_invoked.1() personality ptr @__gxx_personality_v0 { %x = call i8 @safe()  ret i8 0 }

; Structured exception handling catches a trap too.
declare i32 @__C_specific_handler(...)
define i8 @src_trapping() personality ptr @__C_specific_handler {
  %x = invoke i8 @safe() to label %next unwind label %pad
next:
  ret i8 %x
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 0
}
define i8 @bad_trapping.1() personality ptr @__C_specific_handler { %x = call i8 @safe()  ret i8 %x }

define i8 @src_caught() nounwind personality ptr @__gxx_personality_v0 {
  %x = invoke i8 @unsafe() to label %next unwind label %pad
next:
  ret i8 %x
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 0
}
define i8 @bad_caught.1() nounwind personality ptr @__gxx_personality_v0 { %x = call i8 @unsafe()  ret i8 %x }
define i8 @bad_caught.2() nounwind personality ptr @__gxx_personality_v0 { %x = call i8 @unsafe() nounwind  ret i8 %x }

declare ptr @llvm.frameaddress.p0(i32)
define void @src_frame() { %p = call ptr @llvm.frameaddress.p0(i32 0)  call void @look(ptr %p)  ret void }
define void @bad_frame.1() { %p = call ptr @llvm.frameaddress.p0(i32 0)  tail call void @look(ptr %p)  ret void }
