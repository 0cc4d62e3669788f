; Loops without effects that run a constant number of times, and that the result has not unrolled.

@table = external global [256 x i64]

define i64 @src_rotated(i64 %x) {
entry:
  br label %header
header:
  %word = phi i64 [ %x, %entry ], [ %mixed, %body ]
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, 8
  br i1 %more, label %body, label %end
body:
  %byte = and i64 %word, 255
  %slot = getelementptr i64, ptr @table, i64 %byte
  %entry.value = load i64, ptr %slot
  %mixed = xor i64 %word, %entry.value
  %next = add i32 %i, 1
  br label %header
end:
  ret i64 %word
}
define i64 @tgt_rotated(i64 %x) {
entry:
  br label %body
body:
  %word = phi i64 [ %x, %entry ], [ %mixed, %body ]
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %byte = and i64 %word, 255
  %slot = getelementptr i64, ptr @table, i64 %byte
  %entry.value = load i64, ptr %slot
  %mixed = xor i64 %word, %entry.value
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %body, label %end
end:
  ret i64 %mixed
}
define i64 @bad_rotated.1(i64 %x) {
entry:
  br label %body
body:
  %word = phi i64 [ %x, %entry ], [ %mixed, %body ]
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %byte = and i64 %word, 255
  %slot = getelementptr i64, ptr @table, i64 %byte
  %entry.value = load i64, ptr %slot
  %mixed = xor i64 %word, %entry.value
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 9
  br i1 %more, label %body, label %end
end:
  ret i64 %mixed
}

define i8 @src_cut(i8 %x) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %i, 15
  br i1 %more, label %loop, label %end
end:
  %is_zero = icmp eq i8 %x, 0
  br i1 %is_zero, label %zero, label %other
zero:
  ret i8 1
other:
  ret i8 %x
}
define i8 @tgt_cut(i8 %x) {
entry:
  br label %loop
loop:
  br i1 false, label %loop, label %end
end:
  %is_zero = icmp eq i8 %x, 0
  br i1 %is_zero, label %zero, label %other
zero:
  ret i8 1
other:
  ret i8 %x
}
define i8 @bad_cut.1(i8 %x) {
entry:
  br label %loop
loop:
  br i1 true, label %loop, label %end
end:
  %is_zero = icmp eq i8 %x, 0
  br i1 %is_zero, label %zero, label %other
zero:
  ret i8 1
other:
  ret i8 %x
}
