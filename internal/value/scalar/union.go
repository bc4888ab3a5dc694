package scalar

// UnionTag names the last member of the struct that holds a UNIONTYPE, which says which of the others has the value.
// No DDL can give a member this name, since it is in capitals.
const UnionTag = "TAG"
