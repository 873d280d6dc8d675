package standin

import "net/http"

func (s *Server) routePi(*http.ServeMux) {}
