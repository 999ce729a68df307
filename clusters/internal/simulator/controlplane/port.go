package controlplane

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// reserve finds a TCP port that will still be free after a restart. It
// stays below the range of outgoing connections, and holds the same UDP port as a sign to other
// hopchecks.
func (p *ControlPlane) reserve() (int, error) {
	const first, count = 20000, 12000
	for range 200 {
		port := first + rand.IntN(count)
		address := fmt.Sprintf("%s:%d", loopback, port)
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if probe, err := net.Listen("tcp", address); err == nil {
			p.reservations = append(p.reservations, reservation)
			return port, probe.Close()
		}
		reservation.Close()
	}
	return 0, errors.New("find a free port on " + loopback + "; check that the loopback interface is up")
}
