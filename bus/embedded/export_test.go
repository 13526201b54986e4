package embedded

import "github.com/nats-io/nats-server/v2/server"

// NATS is the server that runs now.
func (s *Server) NATS() *server.Server { return s.current.Load().nats }
