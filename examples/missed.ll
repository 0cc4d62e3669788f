; `if offset <= size && length <= size - offset && at < length { data[offset + at] }`, with its bounds check.
define i8 @read(ptr %data, i64 noundef %size, i64 noundef %offset, i64 noundef %length, i64 noundef %at) {
entry:
  %starts = icmp ule i64 %offset, %size
  %room = sub i64 %size, %offset
  %fits = icmp ule i64 %length, %room
  %valid = and i1 %starts, %fits
  %inside = icmp ult i64 %at, %length
  %wanted = and i1 %valid, %inside
  br i1 %wanted, label %check, label %none

check:
  %index = add i64 %at, %offset
  %in_bounds = icmp ult i64 %index, %size
  br i1 %in_bounds, label %load, label %panic

load:
  %address = getelementptr inbounds nuw i8, ptr %data, i64 %index
  %byte = load i8, ptr %address
  ret i8 %byte

none:
  ret i8 0

panic:
  call void @panic_bounds_check(i64 %index, i64 %size)
  unreachable
}

declare void @panic_bounds_check(i64, i64) noreturn
