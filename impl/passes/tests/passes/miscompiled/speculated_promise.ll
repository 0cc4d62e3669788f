; The fault that this guards against: cfg runs the call on 0, where its `nocreateundeforpoison` is undefined behaviour.
define i8 @f(i8 noundef %x) {
entry:
  %z = icmp eq i8 %x, 0
  br i1 %z, label %end, label %count
count:
  %n = call i8 @llvm.ctlz.i8(i8 %x, i1 true) nocreateundeforpoison
  br label %end
end:
  %r = phi i8 [ 8, %entry ], [ %n, %count ]
  ret i8 %r
}
declare i8 @llvm.ctlz.i8(i8, i1)
