package standin

import "net/http"

func (s *Server) routeCodex(*http.ServeMux) {}
