declare void @work(i32)
declare void @use(ptr, ptr)

define i32 @needless_mask(i8 noundef %byte) {
  %wide = zext i8 %byte to i32
  %masked = and i32 %wide, 255
  ret i32 %masked
}

define i32 @not_needless_mask(i8 noundef %byte) {
  %wide = zext i8 %byte to i32
  %masked = and i32 %wide, 254
  ret i32 %masked
}

; The mask is what keeps undef small.
define i32 @not_mask_of_undef(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %small = phi i32 [ 1, %side ], [ undef, %entry ]
  %masked = and i32 %small, 255
  ret i32 %masked
}

define i32 @minimum_and_magnitude(i32 noundef %x, i32 noundef %n) {
  %rest = urem i32 %x, %n
  %least = call i32 @llvm.umin.i32(i32 %rest, i32 %n)
  %half = lshr i32 %least, 1
  %size = call i32 @llvm.abs.i32(i32 %half, i1 false)
  ret i32 %size
}

define i32 @overflow_check(i16 %a, i16 %b) {
entry:
  %left = zext i16 %a to i32
  %right = zext i16 %b to i32
  %pair = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %left, i32 %right)
  %overflows = extractvalue { i32, i1 } %pair, 1
  %product = extractvalue { i32, i1 } %pair, 0
  %checked = select i1 %overflows, i32 0, i32 %product
  ret i32 %checked
}

define i1 @not_signed_overflow_check(i16 %a, i16 %b) {
  %left = zext i16 %a to i32
  %right = zext i16 %b to i32
  %pair = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %left, i32 %right)
  %overflows = extractvalue { i32, i1 } %pair, 1
  ret i1 %overflows
}

define i32 @difference_of_equals(i32 %a, i32 %b) {
entry:
  %same = icmp eq i32 %a, %b
  br i1 %same, label %then, label %else
then:
  %difference = sub i32 %a, %b
  ret i32 %difference
else:
  ret i32 1
}

define i32 @select_under_its_test(i1 %c, i32 %x, i32 %y) {
entry:
  %chosen = select i1 %c, i32 %x, i32 %y
  br i1 %c, label %then, label %else
then:
  ret i32 %chosen
else:
  ret i32 0
}

define i32 @select_of_undef(i1 %c, i32 noundef %x) {
  %chosen = select i1 %c, i32 undef, i32 %x
  ret i32 %chosen
}

; Undef must not become poison.
define i32 @not_select_of_undef(i1 %c, i32 %x) {
  %chosen = select i1 %c, i32 undef, i32 %x
  ret i32 %chosen
}

define void @dead_case(i32 %x) {
entry:
  %even = and i32 %x, 6
  switch i32 %even, label %done [ i32 2, label %two
                                  i32 3, label %three ], !prof !0
two:
  call void @work(i32 2)
  br label %done
three:
  call void @work(i32 3)
  br label %done
done:
  ret void
}

define i1 @after_an_assumption(i32 %x) {
  %small = icmp ult i32 %x, 10
  call void @llvm.assume(i1 %small)
  %large = icmp ugt i32 %x, 20
  ret i1 %large
}

; The call may not return.
define void @not_before_an_assumption(i32 %x) {
  %large = icmp ugt i32 %x, 20
  %wide = zext i1 %large to i32
  call void @work(i32 %wide)
  %small = icmp ult i32 %x, 10
  call void @llvm.assume(i1 %small)
  ret void
}

define i1 @after_a_demanding_call(ptr %p, ptr %q) {
  call void @use(ptr %p, ptr noundef nonnull %q)
  %is_null = icmp eq ptr %q, null
  ret i1 %is_null
}

; Without noundef, a null argument only becomes poison.
define i1 @not_after_a_lenient_call(ptr %p, ptr %q) {
  call void @use(ptr noundef nonnull %p, ptr nonnull %q)
  %is_null = icmp eq ptr %q, null
  ret i1 %is_null
}

; The operand may be poison, and so the result anything.
define i1 @not_through_a_freeze(i32 range(i32 0, 10) %x) {
  %frozen = freeze i32 %x
  %large = icmp ugt i32 %frozen, 20
  ret i1 %large
}

define i1 @through_a_freeze(i32 noundef range(i32 0, 10) %x) {
  %frozen = freeze i32 %x
  %large = icmp ugt i32 %frozen, 20
  ret i1 %large
}

!0 = !{!"branch_weights", i32 1, i32 2, i32 3}

declare void @takes_any(ptr)
declare void @poisons_null(ptr nonnull)
declare noundef i8 @gives_defined()

define i8 @known_callee(ptr %p) {
  %first = select i1 true, ptr @takes_any, ptr null
  call void %first(ptr noundef %p)
  %second = select i1 true, ptr @gives_defined, ptr null
  %result = call noundef range(i8 0, 2) i8 %second()
  ret i8 %result
}

; A direct call combines its attributes with its callee's, and `noundef` would then forbid the poison of the other.
define void @not_a_callee_that_poisons_an_argument(ptr %p) {
  %callee = select i1 true, ptr @poisons_null, ptr null
  call void %callee(ptr noundef %p)
  ret void
}

define i8 @not_the_callee_of_a_call_that_poisons_its_result() {
  %callee = select i1 true, ptr @gives_defined, ptr null
  %result = call range(i8 0, 2) i8 %callee()
  ret i8 %result
}
