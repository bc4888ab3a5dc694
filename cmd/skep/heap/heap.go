// Package heap tunes Go's collector for the command, which imports it for that effect.
package heap

import (
	"runtime"
	"runtime/debug"
)

// heapFloor is never touched, and so takes no memory. It keeps Go from collecting a small heap hundreds of times a second.
var heapFloor []byte

// The floor counts only once a collection has found it. Until then a percentage gives the same goal, which spares the
// start two collections. This runs before the libraries that allocate most as they start, since it imports none of them.
func init() {
	const floorBytes, leastGoalBytes = 32 << 20, 4 << 20

	usual := debug.SetGCPercent(100 * 2 * floorBytes / leastGoalBytes)
	heapFloor = make([]byte, floorBytes)
	runtime.KeepAlive(heapFloor)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
