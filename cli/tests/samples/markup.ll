; Names that mean something in HTML or in DOT.
define void @"</script><script>alert(1)</script>\22'\\N"(i1 noundef %"a\22]; x -> y") {
entry:
  br i1 %"a\22]; x -> y", label %"<img src=x onerror=alert(2)>", label %"<!--&lt;\\"
"<img src=x onerror=alert(2)>":
  call void @foo()
  br label %"<!--&lt;\\"
"<!--&lt;\\":
  br i1 %"a\22]; x -> y", label %done, label %other
other:
  call void @foo()
  br label %done
done:
  ret void
}

declare void @foo()
